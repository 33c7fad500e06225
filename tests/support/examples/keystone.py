from tests.support.examples.form import NOTE, RENAME, Example

ROLES = [{"role": "$role", "project": "$project"}]
OTHER_ROLES = {"roles": [{"role": "$role", "project": "$other_project"}]}

NEEDS = {
    "project": ("OS::Keystone::Project", {}),
    "user": ("OS::Keystone::User", {}),
    "team": ("OS::Keystone::Group", {}),
    "role": ("OS::Keystone::Role", {}),
    "service": ("OS::Keystone::Service", {"type": "example"}),
    "other_project": ("OS::Keystone::Project", {}),
}

EXAMPLES = {
    "OS::Keystone::Domain": Example({}, NOTE, admin=True),
    "OS::Keystone::Endpoint": Example(
        {"service": "$service", "interface": "public", "url": "http://a.invalid"},
        {"url": "http://b.invalid"},
        admin=True,
    ),
    "OS::Keystone::Group": Example({}, {"roles": ROLES}, admin=True),
    "OS::Keystone::Project": Example({}, NOTE, admin=True),
    "OS::Keystone::Region": Example({}, NOTE, admin=True),
    "OS::Keystone::Role": Example({}, RENAME, admin=True),
    "OS::Keystone::Service": Example({"type": "example"}, NOTE, admin=True),
    "OS::Keystone::User": Example({}, {"groups": ["$team"]}, admin=True),
    "OS::Keystone::GroupRoleAssignment": Example(
        {"group": "$team", "roles": ROLES}, OTHER_ROLES, admin=True, setting=True
    ),
    "OS::Keystone::UserRoleAssignment": Example(
        {"user": "$user", "roles": ROLES}, OTHER_ROLES, admin=True, setting=True
    ),
}
