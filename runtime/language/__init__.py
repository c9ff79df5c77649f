"""Words to acts."""
