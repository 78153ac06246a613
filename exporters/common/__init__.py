"""What every exporter needs: the writer of an export, and the channel to tilefarm."""
