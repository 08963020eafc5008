"""Compares two results: did anything get worse?"""
