"""The services that the sandbox runs, in the order in which their fixtures are made."""

SERVICES = [
    "stoker.sandbox.identity:Identity",
    "stoker.sandbox.neutron.service:Neutron",
    "stoker.sandbox.directory:Directory",
    "stoker.sandbox.glance:Glance",
    "stoker.sandbox.cinder.service:Cinder",
    "stoker.sandbox.nova.service:Nova",
    "stoker.sandbox.senlin.clusters:Senlin",
    "stoker.sandbox.sahara.service:Sahara",
    "stoker.sandbox.octavia.service:Octavia",
    "stoker.sandbox.aodh:Aodh",
    "stoker.sandbox.barbican:Barbican",
    "stoker.sandbox.designate:Designate",
    "stoker.sandbox.magnum:Magnum",
    "stoker.sandbox.mistral:Mistral",
    "stoker.sandbox.manila:Manila",
    "stoker.sandbox.blazar:Blazar",
    "stoker.sandbox.swift:Swift",
    "stoker.sandbox.subscriptions:WholeZaqar",
    "stoker.sandbox.guest.service:Guests",
]
