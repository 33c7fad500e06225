from tests.support.examples.form import ERROR, RENAME, Example

NETWORKS = [{"network": "$subnet.network_id"}]
USER = {"name": "ann", "password": "first", "databases": ["shop"]}
CLUSTER = {"datastore_type": "mariadb", "datastore_version": "11.4"}
RDS = {"Engine": "MySQL", "DBInstanceClass": "$flavor", "AllocatedStorage": 1, "DBName": "shop"}

EXAMPLES = {
    "OS::Trove::Instance": Example(
        {"flavor": "$flavor", "size": 1, "networks": NETWORKS, "databases": [{"name": "shop"}], "users": [USER]},
        RENAME | {"size": 2, "users": [USER | {"name": "bob"}]},
        RENAME | {"datastore_type": "mariadb"},
        ("database_instances", ERROR),
    ),
    "OS::Trove::Cluster": Example(
        CLUSTER | {"instances": [{"flavor": "$flavor", "volume_size": 1, "networks": NETWORKS}] * 3}, replace=RENAME
    ),
    "AWS::RDS::DBInstance": Example(
        RDS | {"MasterUsername": "ann", "MasterUserPassword": "first"},
        {"AllocatedStorage": 2, "MasterUserPassword": "second"},
        {"DBName": "blog"},
        ("database_instances", ERROR),
    ),
}
