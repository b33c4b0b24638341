"""What is stored in Kafka. A change to a released type needs a new version, unless it adds an optional last field."""
