"""Every read and every write, freshness and builds. The interfaces call nothing else."""
