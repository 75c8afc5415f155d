"""The repositories that teams have connected."""
