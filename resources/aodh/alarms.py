"""The kinds of alarm."""

from stoker.resources.aodh.base import SHARED, Alarm
from stoker.schemas.properties import Property
from stoker.schemas.values import JsonMap

OPERATORS = ("le", "ge", "eq", "lt", "gt", "ne")
COMPARISON = {
    "comparison_operator": Property(
        "string", "How the value is held to the threshold.", update=True, allowed=OPERATORS
    ),
    "threshold": Property("number", "The value at which it goes off.", required=True, update=True),
}
GNOCCHI = SHARED | {
    **COMPARISON,
    "aggregation_method": Property("string", "How measures are combined. Aodh requires one.", update=True),
    "granularity": Property("integer", "The seconds in one period.", update=True),
    "evaluation_periods": Property("integer", "How many periods are looked at.", update=True),
}
OF_RESOURCES = GNOCCHI | {
    "metric": Property("string", "The metric's name.", required=True, update=True),
    "resource_type": Property("string", "Gnocchi's type of resource, such as instance.", required=True, update=True),
}
TRAIT = {
    "field": Property("string", "What is compared, such as traits.instance_id."),
    "op": Property("string", "How.", allowed=OPERATORS),
    "value": Property("string", "With what."),
    "type": Property(
        "string", "What the value is.", default="string", allowed=("integer", "float", "string", "boolean", "datetime")
    ),
}


class ResourceAlarm(Alarm):
    description = "Watches one metric of one resource in Gnocchi."
    kind = "gnocchi_resources_threshold"
    properties = OF_RESOURCES | {"resource_id": Property("string", "The resource.", required=True, update=True)}


class ByResourcesAlarm(Alarm):
    description = "Watches one metric across the resources that a query finds in Gnocchi."
    kind = "gnocchi_aggregation_by_resources_threshold"
    properties = OF_RESOURCES | {"query": Property("string", "Gnocchi's query, as JSON.", required=True, update=True)}


class ByMetricsAlarm(Alarm):
    description = "Watches several of Gnocchi's metrics together."
    kind = "gnocchi_aggregation_by_metrics_threshold"
    properties = GNOCCHI | {"metrics": Property("list", "The ids of the metrics.", required=True, update=True)}


class PrometheusAlarm(Alarm):
    description = "Watches the result of a query in Prometheus."
    kind = "prometheus"
    properties = SHARED | COMPARISON | {"query": Property("string", "In PromQL.", required=True, update=True)}


class EventAlarm(Alarm):
    description = "Goes off when the cloud announces a matching event."
    kind = "event"
    properties = SHARED | {
        "event_type": Property("string", "The events, with * as a wildcard.", default="*", update=True),
        "query": Property("list", "What must all hold of the event.", update=True, items=Property("map", fields=TRAIT)),
    }


class MemberHealthAlarm(Alarm):
    description = "Goes off when a member of an Octavia pool is in error, so that its group can replace it."
    kind = "loadbalancer_member_health"
    wire = {"pool": "pool_id", "stack": "stack_id"}
    properties = SHARED | {
        "pool": Property("string", "The pool.", required=True, update=True, refers_to="octavia.pool"),
        "stack": Property("string", "The id of the top stack.", required=True),
        "autoscaling_group_id": Property("string", "The group that holds the members.", required=True, update=True),
    }


class CompositeAlarm(Alarm):
    description = "Combines several rules over Gnocchi's metrics."
    kind = "composite"
    properties = SHARED | {
        "composite_rule": Property(
            "map",
            "The combination.",
            required=True,
            update=True,
            fields={
                "operator": Property("string", "How they are joined.", required=True, allowed=("or", "and")),
                "rules": Property("list", "In Aodh's form, each with a type.", required=True, length=(2, None)),
            },
        )
    }

    def rule(self, properties: JsonMap) -> JsonMap:
        return {properties["composite_rule"]["operator"]: properties["composite_rule"]["rules"]}
