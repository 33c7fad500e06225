"""OS::Nova::Quota."""

from dataclasses import replace

from stoker.resources.setting import LIMIT, PROJECT, QuotaSet, limits

_FILE_LIMITS = limits(
    injected_files="personality files for a server",
    injected_file_content_bytes="bytes in a personality file",
    injected_file_path_bytes="bytes in the path of a personality file",
)
_NETWORK_LIMITS = dict.fromkeys(
    ("fixed_ips", "floating_ips", "security_groups", "security_group_rules"),
    replace(LIMIT, description="Nova stores it, but only OS::Neutron::Quota limits a project's networking."),
)


class Quota(QuotaSet):
    description = "A project's limits in Nova. Setting them takes an admin, and deleting restores the defaults."
    service = "compute"
    properties = {
        **PROJECT,
        **limits(
            instances="servers",
            cores="virtual processors",
            ram="MiB of memory",
            key_pairs="key pairs for a user",
            metadata_items="metadata keys on a server",
            server_groups="server groups",
            server_group_members="servers in a group",
        ),
        **{name: replace(limit, support="deprecated") for name, limit in _FILE_LIMITS.items()},
        **_NETWORK_LIMITS,
    }
