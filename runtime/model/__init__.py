"""What Budwood stores: acts, logs, networks and the .bud file."""
