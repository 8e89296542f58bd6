"""The SpecBench pipeline: from project proposals to preferences and drafting tasks."""
