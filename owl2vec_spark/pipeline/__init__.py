"""The paper's stages in order, into a run or as DataFrames."""
