from django import template

from memoryconsole.console.staff import navigation

register = template.Library()
register.filter("sidebar", navigation.groups)
register.simple_tag(navigation.people_url, name="people_url")
