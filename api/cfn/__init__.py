"""The endpoint that speaks CloudFormation's query protocol, and takes guests' pre-signed signals."""
