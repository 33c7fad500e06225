"""AWS::RDS::DBInstance: a Trove instance with one database and one user."""

from collections.abc import Iterable

from stoker.resources.aws.facade import Facade
from stoker.resources.contract import Existing
from stoker.resources.neutron.base import given
from stoker.resources.trove.instance import Instance
from stoker.schemas.properties import Attribute, Property
from stoker.schemas.values import UNKNOWN, JsonMap

PORT = 3306
NO_KEY = "Trove's API takes no key pair."


class DBInstance(Facade):
    description = "A MySQL server from Trove, with one database and one user."
    service, behind = "database", Instance()
    holds_data = True
    counterparts = {
        "AllocatedStorage": "size",
        "DBInstanceClass": "flavor",
        "DBName": "databases",
        "MasterUsername": "users",
        "MasterUserPassword": "users",
    }
    properties = {
        "Engine": Property("string", "The database program.", required=True, allowed=("MySQL",)),
        "DBInstanceClass": Property(
            "string", "A flavor. db.m1.small means m1.small.", required=True, update=True, refers_to="trove.flavor"
        ),
        "AllocatedStorage": Property("integer", "The size of its volume, in GiB.", required=True, update=True),
        "DBName": Property("string", "The database.", required=True),
        "MasterUsername": Property("string", "The user, who may use only that database.", required=True, update=True),
        "MasterUserPassword": Property("string", "The user's password.", required=True, update=True, secret=True),
        "Port": Property(
            "string", f"As in Heat, MySQL listens on {PORT} whatever this is.", default=str(PORT), update=True
        ),
        "DBSecurityGroups": Property("list", "Ignored, as in Heat: they do not limit who may connect.", update=True),
        "KeyName": Property("string", f"It must be empty: {NO_KEY}"),
    }
    attributes = {
        "Endpoint.Address": Attribute("string", "The name or the address to connect to."),
        "Endpoint.Port": Attribute("string", "The port to connect to."),
    }

    def translate(self, properties: JsonMap) -> JsonMap:
        size = properties.get("DBInstanceClass")
        return properties | {"DBInstanceClass": size.removeprefix("db.")} if isinstance(size, str) else properties

    def validate(self, properties: JsonMap) -> Iterable[str]:
        if given(properties, "KeyName"):
            yield f"KeyName must be empty: {NO_KEY}"

    def reshaped(self, known: JsonMap) -> JsonMap:
        database, user, password = (
            known.get(key, UNKNOWN) for key in ("DBName", "MasterUsername", "MasterUserPassword")
        )
        return {
            "datastore_type": "mysql",
            "databases": [{"name": database}],
            "users": [{"name": user, "password": password, "host": "%", "databases": [database]}],
        }

    def shown(self, resource: Existing, attributes: JsonMap) -> JsonMap:
        return {"Endpoint.Address": attributes["hostname"], "Endpoint.Port": str(PORT)}
