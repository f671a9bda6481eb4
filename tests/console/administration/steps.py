import re
import secrets

from tests.support import Visitor, as_owner

PASSWORD = secrets.token_urlsafe(12)


def shown_once(response, prefix):
    assert response.status_code == 200, response.text
    return re.search(rf"<code>(?:http://\w+)?({prefix}[^<]+)</code>", response.text)[1]


def invite(admin, email, *roles, **fields):
    response = admin.post("/staff/members/invite", {"email": email, "roles": roles, **fields})
    return shown_once(response, "/invitations/")


def join(admin, email, *roles, **fields):
    newcomer = Visitor()
    newcomer.submit(invite(admin, email, *roles, **fields), name="Noor", password=PASSWORD)
    return newcomer


def signs_in(email, password=PASSWORD):
    """The visitor, or None if they are turned away."""
    visitor = Visitor()
    visitor.post("/account/sign-in", {"login": email, "password": password})
    return visitor if visitor.get("/", follow=True).context.get("request").user.id else None


def member_page(email):
    sql = "SELECT m.id FROM tenants_member m JOIN tenants_user u ON u.id = user_id WHERE email = %s"
    return f"/staff/members/{as_owner(sql + ' ORDER BY m.created_at', email)[0][0]}"
