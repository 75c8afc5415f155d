from rest_framework.pagination import PageNumberPagination


class Pages(PageNumberPagination):
    page_size_query_param = "page_size"
    max_page_size = 1000
    page_size_query_description = f"Results to a page: 100 by default, and at most {max_page_size}."
