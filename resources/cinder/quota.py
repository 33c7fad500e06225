"""OS::Cinder::Quota."""

from stoker.resources.setting import PROJECT, QuotaSet, limits


class Quota(QuotaSet):
    description = "A project's limits in Cinder. Setting them takes an admin, and deleting restores the defaults."
    service = "block-storage"
    properties = {
        **PROJECT,
        **limits(
            volumes="volumes",
            snapshots="snapshots",
            gigabytes="GiB in volumes and snapshots",
            backups="backups",
            backup_gigabytes="GiB in backups",
        ),
    }
