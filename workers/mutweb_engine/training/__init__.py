"""The `training` analysis: does the test data notice a model that was trained wrongly?"""
