"""The two stages, route and key task. They know nothing of Kafka."""
