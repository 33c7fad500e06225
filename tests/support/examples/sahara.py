from tests.support.examples.form import NOTE, Example

EXAMPLES = {
    "OS::Sahara::DataSource": Example({"type": "hdfs", "url": "hdfs://a.invalid/in"}, NOTE),
}
