"""What all experiments share: data, running, tables and plots."""
