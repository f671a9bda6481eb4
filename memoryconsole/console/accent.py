"""A stylesheet for a tenant's colour, darkened or lightened until text in it can be read."""

from django.http import HttpRequest, HttpResponse
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_safe

Colour = tuple[int, ...]

BLACK, WHITE = (0, 0, 0), (255, 255, 255)
# The stylesheet's --sunken in each scheme: of the surfaces that links are on, the hardest.
LIGHT_SURFACE, DARK_SURFACE = (0xF1, 0xF0, 0xEB), (0x25, 0x2C, 0x2A)
# WCAG asks for 4.5. The rest allows for tinted notices.
CONTRAST = 5


def _luminance(colour: Colour) -> float:
    shares = (each / 255 for each in colour)
    linear = (c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in shares)
    return float(sum(w * c for w, c in zip((0.2126, 0.7152, 0.0722), linear, strict=True)))


def contrast(one: Colour, other: Colour) -> float:
    darker, lighter = sorted(map(_luminance, (one, other)))
    return (lighter + 0.05) / (darker + 0.05)


def _mixed(colour: Colour, other: Colour, percent: int) -> Colour:
    return tuple(a + (b - a) * percent // 100 for a, b in zip(colour, other, strict=True))


def _rule(colour: Colour, surface: Colour, towards: Colour) -> str:
    shades = (_mixed(colour, towards, percent) for percent in range(101))
    legible = next(each for each in shades if contrast(each, surface) >= CONTRAST)
    accent, hover = (bytes(each).hex() for each in (legible, _mixed(legible, towards, 20)))
    return f":root {{ --accent: #{accent}; --accent-hover: #{hover}; }}"


@require_safe
@cache_control(public=True, max_age=86_400)
def stylesheet(request: HttpRequest, colour: int) -> HttpResponse:
    chosen = tuple((colour % 2**24).to_bytes(3))
    light, dark = _rule(chosen, LIGHT_SURFACE, BLACK), _rule(chosen, DARK_SURFACE, WHITE)
    rules = f"{light}\n@media (prefers-color-scheme: dark) {{ {dark} }}\n"
    return HttpResponse(rules, content_type="text/css")
