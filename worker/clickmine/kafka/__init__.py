"""The stages on Kafka: group membership, transactions, restores and topics."""
