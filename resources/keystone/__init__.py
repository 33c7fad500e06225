"""Keystone: who there is, what they may do, and the catalog."""

TYPES = {
    "OS::Keystone::Domain": "owners:Domain",
    "OS::Keystone::Project": "owners:Project",
    "OS::Keystone::User": "people:User",
    "OS::Keystone::Group": "people:Group",
    "OS::Keystone::Role": "roles:Role",
    "OS::Keystone::UserRoleAssignment": "roles:UserRoleAssignment",
    "OS::Keystone::GroupRoleAssignment": "roles:GroupRoleAssignment",
    "OS::Keystone::Region": "catalog:Region",
    "OS::Keystone::Service": "catalog:Service",
    "OS::Keystone::Endpoint": "catalog:Endpoint",
}
