"""Link inference: the methods and their table, pooling over steps, changes in time, and scoring."""
