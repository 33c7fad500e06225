"""Who may do what in Keystone mode, under Heat's rule names, so that an operator's policy file still applies."""

from collections.abc import Hashable
from pathlib import Path

from cachetools import TTLCache
from oslo_config import cfg
from oslo_policy import policy

from stoker.resources.cloud.trusts import Holder
from stoker.schemas.errors import Unavailable

DECISION_SECONDS = 30  # how long a change to the policy file may go unnoticed

_READER = "role:reader and project_id:%(project_id)s"
_MEMBER = "role:member and project_id:%(project_id)s"
_GUEST = "role:heat_stack_user and project_id:%(project_id)s"
_NAMES = {
    _READER: {
        "actions": "check",
        "build_info": "build_info",
        "cloudformation": "ListStacks DescribeStacks DescribeStackEvents DescribeStackResources ListStackResources"
        " ValidateTemplate GetTemplate EstimateTemplateCost",
        "events": "index show",
        "resource": "index show",
        "software_configs": "index show",
        "software_deployments": "index show",
        "stacks": "index detail show template environment files preview list_outputs show_output list_snapshots"
        " show_snapshot list_resource_types resource_schema list_template_versions list_template_functions",
    },
    _MEMBER: {
        "actions": "action snapshot suspend resume cancel_update cancel_without_rollback",
        "cloudformation": "CreateStack UpdateStack CancelUpdateStack DeleteStack",
        "resource": "mark_unhealthy",
        "software_configs": "create delete",
        "software_deployments": "create update delete",
        "stacks": "create update update_patch delete abandon export preview_update preview_update_patch"
        " validate_template generate_template snapshot delete_snapshot restore_snapshot",
    },
    f"({_READER}) or ({_GUEST})": {
        "cloudformation": "DescribeStackResource",
        "resource": "metadata signal",
        "software_deployments": "metadata",
        "stacks": "lookup",
    },
    "rule:deny_everybody": {"software_configs": "global_index", "stacks": "global_index"},
    "rule:stacks:update_patch": {"stacks": "update_no_change"},
    "role:admin and project_id:%(project_id)s": {"service": "index"},
    "rule:context_is_admin": {"service": "manage"},
}
_ADMIN_TYPES = {
    "Blazar": "Host",
    "Cinder": "EncryptedVolumeType QoSAssociation QoSSpecs Quota VolumeType",
    "Keystone": "*",
    "Manila": "ShareType",
    "Neutron": "ProviderNet QoSBandwidthLimitRule QoSDscpMarkingRule QoSMinimumBandwidthRule QoSMinimumPacketRateRule"
    " QoSPolicy Quota Segment",
    "Nova": "Flavor HostAggregate Quota",
    "Octavia": "AvailabilityZone AvailabilityZoneProfile Flavor FlavorProfile Quota",
}
DEFAULTS = {
    "context_is_admin": "role:admin and is_admin_project:True",
    "project_admin": "role:admin",
    "deny_stack_user": "not role:heat_stack_user",
    "deny_everybody": "!",
    "allow_everybody": "",
    **{
        f"{subject}:{name}": check
        for check, subjects in _NAMES.items()
        for subject, names in subjects.items()
        for name in names.split()
    },
    **{
        f"resource_types:OS::{service}::{name}": "rule:project_admin"
        for service, names in _ADMIN_TYPES.items()
        for name in names.split()
    },
}


class Policy:
    def __init__(self, file: Path | None) -> None:
        if file and not file.is_file():
            raise Unavailable(f"STOKER_POLICY_FILE names {file}, which is not a file.")
        # Without a file, oslo.policy would search the usual folders for one.
        location = str(file.resolve() if file else Path(__file__).with_name("no-policy-file.yaml"))
        options = cfg.ConfigOpts()
        options(args=[], default_config_files=[], default_config_dirs=[])
        self._enforcer = policy.Enforcer(options, policy_file=location)
        options.set_override("policy_dirs", [], "oslo_policy")
        self._enforcer.register_defaults([policy.RuleDefault(name, check) for name, check in DEFAULTS.items()])
        self._enforcer.load_rules()
        self._decisions: TTLCache[Hashable, bool] = TTLCache(50_000, DECISION_SECONDS)

    def allows(self, holder: Holder, rule: str) -> bool:
        decision = self._decisions.get((holder, rule))
        if decision is None:
            decision = self._decisions[holder, rule] = self._decide(holder, rule)
        return decision

    def _decide(self, holder: Holder, rule: str) -> bool:
        facts = {
            "user_id": holder.user_id,
            "user_domain_id": holder.user_domain_id,
            "project_id": holder.project_id,
            "project_domain_id": holder.project_domain_id,
            "roles": holder.roles,
            "is_admin_project": holder.is_admin_project,
        }
        self._enforcer.load_rules()
        rules = [rule]
        if rule.startswith("resource_types:"):  # a type is allowed unless its own rule or its service's says no
            rules = [each for each in (rule, rule.rpartition("::")[0] + "::*") if each in self._enforcer.rules]
        return all(self._enforcer.enforce(each, {"project_id": holder.project_id}, facts) for each in rules)
