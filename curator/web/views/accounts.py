"""Signing in and out, and managing accounts."""

from flask import redirect, request, session, url_for
from flask.typing import ResponseReturnValue
from flask_login import current_user, login_user, logout_user

from gazehatch.curator.services import accounts
from gazehatch.curator.web.access import signed_in
from gazehatch.curator.web.blueprint import done, local, pages, render, workspace
from gazehatch.schemas.errors import BadInput


@pages.route("/login", methods=["GET", "POST"])
def login() -> ResponseReturnValue:
    try:
        if request.method == "POST":
            name, password = request.form["name"], request.form["password"]
            sign_in_id = accounts.sign_in_by_password(workspace(), name, password, request.remote_addr or "")
        elif "token" in request.args:
            sign_in_id = accounts.sign_in_by_link(workspace(), request.args["token"])
        else:
            return render("login")
    except accounts.SignInRefused as refusal:
        return render("login", refusal=str(refusal)), 429 if isinstance(refusal, accounts.Throttled) else 401
    session.clear()
    session.permanent = True
    if user := signed_in(sign_in_id):
        login_user(user)
    return redirect(local(request.args.get("next", "")))


@pages.post("/logout")
def logout() -> ResponseReturnValue:
    accounts.sign_out(workspace(), current_user.id)
    logout_user()
    return redirect(url_for(".login"))


@pages.get("/accounts")
def account_list() -> str:
    """A reviewer sees only their own."""
    every = accounts.list_curators(workspace())
    own = next(each for each in every if each.name == current_user.name)
    return render(
        "accounts",
        curators=every,
        own=own,
        roles=accounts.ROLES,
        owner=accounts.OWNER,
        min_length=accounts.PASSWORD_LENGTHS[0],
    )


@pages.post("/accounts")
def add_account() -> ResponseReturnValue:
    name = accounts.add_curator(workspace(), request.form["name"], _new_password(), request.form["role"])
    return done(f"{name} can now sign in.", url_for(".account_list"))


@pages.post("/accounts/role")
def set_role() -> ResponseReturnValue:
    name = accounts.set_role(workspace(), request.form["name"], role := request.form["role"], by=current_user.name)
    return done(f"{name} is now a {role}.", url_for(".account_list"))


@pages.post("/accounts/remove")
def remove_account() -> ResponseReturnValue:
    name = accounts.remove_curator(workspace(), request.form["name"], by=current_user.name)
    return done(f"Removed {name}. Their decisions stay.", url_for(".account_list"))


@pages.post("/accounts/password")
def change_password() -> ResponseReturnValue:
    present, address = request.form.get("present", ""), request.remote_addr or ""
    accounts.change_password(workspace(), current_user.name, present, _new_password(), address)
    return done("Your password is set. Sign in with it.", url_for(".login"))


def _new_password() -> str:
    if request.form["password"] != request.form.get("again"):
        raise BadInput("The two new passwords differ, so nothing was changed. Type both again.")
    return request.form["password"]
