"""The Case page: where one case's segmentation is wrong. The Registration page shares its panels."""
