"""A webhook that scales a Senlin cluster."""

from stoker.resources.markers import Unmarked
from stoker.resources.senlin.base import SenlinType
from stoker.schemas.properties import Attribute, Property


class Receiver(SenlinType):
    description = "An address that starts an action on a cluster when it is posted to."
    path, envelope = "/receivers", "receiver"
    marker = Unmarked(("name", "cluster_id", "action"))
    wire = {"cluster": "cluster_id"}
    properties = {
        "cluster": Property("string", "The cluster to act on.", required=True, refers_to="senlin.cluster"),
        "action": Property("string", "What to do.", required=True, allowed=("CLUSTER_SCALE_OUT", "CLUSTER_SCALE_IN")),
        "name": Property("string", "Left out, it is made from the stack's name."),
        "type": Property("string", "How it is reached.", default="webhook", allowed=("webhook",)),
        "params": Property("map", "The action's arguments, such as count."),
    }
    attributes = {"channel": Attribute("map", "Holds the address, under alarm_url.")}
