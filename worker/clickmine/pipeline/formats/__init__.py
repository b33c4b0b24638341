"""What is stored in Kafka. A change to any type here needs a new version, and a reader for the old."""
