"""What is stored in Kafka. A change to a type needs a new version, unless it only adds an optional last field."""
