"""Builds card abstractions, which ``gpu_equity_client.buckets`` reads. See docs/buckets.md."""

from gpu_equity.abstraction.build import BucketProgress, BucketSummary, StreetSummary, build_buckets

__all__ = ["BucketProgress", "BucketSummary", "StreetSummary", "build_buckets"]
