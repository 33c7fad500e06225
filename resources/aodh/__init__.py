"""Aodh: alarms, which call a URL or write to a queue when their state changes."""

TYPES = {
    "OS::Aodh::CompositeAlarm": "alarms:CompositeAlarm",
    "OS::Aodh::EventAlarm": "alarms:EventAlarm",
    "OS::Aodh::GnocchiAggregationByMetricsAlarm": "alarms:ByMetricsAlarm",
    "OS::Aodh::GnocchiAggregationByResourcesAlarm": "alarms:ByResourcesAlarm",
    "OS::Aodh::GnocchiResourcesAlarm": "alarms:ResourceAlarm",
    "OS::Aodh::LBMemberHealthAlarm": "alarms:MemberHealthAlarm",
    "OS::Aodh::PrometheusAlarm": "alarms:PrometheusAlarm",
}
