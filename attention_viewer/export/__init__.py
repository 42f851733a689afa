"""Results as files: pictures, videos, tables and reports."""
