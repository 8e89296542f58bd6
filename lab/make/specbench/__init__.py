"""Generates preferences and drafting tasks from proposals, following the SpecBench pipeline."""
