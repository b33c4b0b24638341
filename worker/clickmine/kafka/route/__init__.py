"""The route stage on Kafka."""
