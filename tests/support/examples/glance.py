from tests.support.examples.form import Example

IMAGE = {"location": "https://images.invalid/disk.qcow2", "disk_format": "qcow2", "container_format": "bare"}

EXAMPLES = {
    "OS::Glance::WebImage": Example(
        IMAGE, {"tags": ["a"], "os_distro": "debian"}, {"min_disk": 1}, ("images", {"status": "killed"}), simulated=True
    ),
}
