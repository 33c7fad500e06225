from tests.support.examples.form import NOTE, Example

LIMIT = {"threshold": 1, "aggregation_method": "mean"}
HIGHER = {"threshold": 2.5}
METRIC = LIMIT | {"metric": "cpu", "resource_type": "generic"}
METRICS = LIMIT | {"metrics": ["$unique"]}
EITHER = {"operator": "or", "rules": [METRICS | {"type": "gnocchi_aggregation_by_metrics_threshold"}] * 2}
WINDOW = {"time_constraints": [{"name": "night", "start": "0 23 * * *", "duration": 60}]}

EXAMPLES = {
    "OS::Aodh::CompositeAlarm": Example({"composite_rule": EITHER}, NOTE),
    "OS::Aodh::EventAlarm": Example(
        {"query": [{"field": "a", "op": "eq", "value": "b"}]}, {"event_type": "a.*"}, WINDOW
    ),
    "OS::Aodh::GnocchiAggregationByMetricsAlarm": Example(METRICS, HIGHER),
    "OS::Aodh::GnocchiAggregationByResourcesAlarm": Example(METRIC | {"query": '{"=": {"ended_at": null}}'}, HIGHER),
    "OS::Aodh::GnocchiResourcesAlarm": Example(METRIC | {"resource_id": "$unique"}, HIGHER),
    "OS::Aodh::LBMemberHealthAlarm": Example({"pool": "$pool", "stack": "a", "autoscaling_group_id": "b"}, NOTE),
    "OS::Aodh::PrometheusAlarm": Example({"query": "up", "threshold": 1}, HIGHER),
}
