"""Fetching articles from the feeds, sitemaps and pages whose addresses the user gave."""
