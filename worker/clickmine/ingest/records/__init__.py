"""The values of Kafka records, and lines of JSON."""
