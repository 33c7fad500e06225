"""Stacks, resources and events under CloudFormation's names."""

from stoker.api import views
from stoker.engine.store.listings import Row
from stoker.schemas.records import Incarnation, Stack
from stoker.schemas.values import JsonMap


def arn(stack: Stack) -> str:
    return f"arn:openstack:heat::{stack.project}:stacks/{stack.name}/{stack.id}"


def named(stack: Stack) -> JsonMap:
    return {"StackId": arn(stack), "StackName": stack.name}


def stack_summary(stack: Stack) -> JsonMap:
    return named(stack) | {
        "StackStatus": f"{stack.action}_{stack.status}",
        "StackStatusReason": stack.reason,
        "CreationTime": views.timestamp(stack.created_at),
        "LastUpdatedTime": views.timestamp(stack.updated_at),
    }


def resource(incarnation: Incarnation, time_key: str) -> JsonMap:
    return {
        "LogicalResourceId": incarnation.name,
        "PhysicalResourceId": incarnation.physical_id,
        "ResourceType": incarnation.type,
        "ResourceStatus": f"{incarnation.action}_{incarnation.status}",
        "ResourceStatusReason": incarnation.reason,
        time_key: views.timestamp(incarnation.updated_at or incarnation.created_at),
    }


def resource_detail(stack: Stack, incarnation: Incarnation, metadata: JsonMap) -> JsonMap:
    detail = named(stack) | resource(incarnation, "LastUpdatedTimestamp") | {"Description": "", "Metadata": metadata}
    return {"StackResourceDetail": detail}


def event(stack: Stack, row: Row) -> JsonMap:
    return named(stack) | {
        "EventId": views.event_id(stack.root_id, row["id"]),
        "LogicalResourceId": row["name"],
        "PhysicalResourceId": row["physical_id"],
        "ResourceType": row["type"],
        "ResourceStatus": f"{row['action']}_{row['status']}",
        "ResourceStatusReason": row["reason"],
        "Timestamp": views.timestamp(row["created_at"]),
    }
