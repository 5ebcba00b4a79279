from playwright.sync_api import expect

from app.signin.accounts import Role, User

ODD_NAME = "**night** <b>shift</b> :red[1]"


def sign_in(page, name, password):
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
    page.get_by_label("Name").fill(name)
    page.get_by_label("Password").fill(password)
    page.get_by_role("button", name="Sign in").click()


def test_an_administrator_adds_demotes_and_removes_a_user_who_is_at_work(visit, accounts, password):
    chief = visit("/users")
    sign_in(chief, "administrator", "a wrong guess")
    expect(chief.get_by_role("alert")).to_have_text("The name or the password is wrong.")
    sign_in(chief, "administrator", password)
    chief.get_by_role("textbox", name="Name").fill(ODD_NAME)
    chief.get_by_label("Password", exact=True).fill(password)
    chief.get_by_test_id("stForm").get_by_text("Operator", exact=True).click()
    chief.get_by_role("button", name="Add user").click()
    expect(chief.get_by_role("heading", name=ODD_NAME)).to_be_visible()
    assert User(ODD_NAME, Role.OPERATOR) in accounts.users()

    night = visit("/add")
    sign_in(night, ODD_NAME, password)
    expect(night.get_by_role("button", name="Analyse")).to_be_visible()
    expect(night.locator(".st-key-account")).to_contain_text("**night** <b>shift</b>")
    expect(night.get_by_role("link", name="Users")).to_have_count(0)

    chief.get_by_role("button", name="Change", exact=True).first.click()
    chief.get_by_role("dialog").get_by_text("Viewer", exact=True).click()
    chief.get_by_role("button", name="Save").click()
    expect(night.get_by_role("alert")).to_contain_text("You were signed out")
    sign_in(night, ODD_NAME, password)
    expect(night.get_by_text("This needs the operator role")).to_be_visible()

    night.locator(".st-key-account").get_by_role("button").click()
    night.get_by_text("Change password").click()
    night.get_by_label("Current password", exact=True).fill(password)
    for label in ("New password", "New password again"):
        night.get_by_label(label, exact=True).fill("one of their own choice")
    night.get_by_role("button", name="Change and sign out").click()
    sign_in(night, ODD_NAME, "one of their own choice")
    night.goto(chief.url)
    expect(night.get_by_text("This needs the administrator role")).to_be_visible()

    chief.get_by_role("button", name="Change", exact=True).first.click()
    chief.get_by_text("This user is to lose all access").click()
    chief.get_by_role("button", name="Remove").click()
    expect(night.get_by_role("heading", name="Sign in")).to_be_visible()
    assert [user.name for user in accounts.users()] == ["administrator", "operator", "viewer"]

    chief.locator(".st-key-account").get_by_role("button").click()
    chief.get_by_role("button", name="Sign out", exact=True).click()
    expect(chief.get_by_role("heading", name="Sign in")).to_be_visible()
    assert chief.request.get(chief.url.replace("sign-in", "session")).status == 401
