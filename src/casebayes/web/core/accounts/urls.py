from django.contrib.auth.views import LogoutView

from casebayes.web.core.access import PUBLIC, SIGNED_IN
from casebayes.web.core.accounts import views
from casebayes.web.core.routing import ACTION, FORM, route

app_name = "accounts"
urlpatterns = [
    route("sign-in/", views.sign_in, "sign-in", PUBLIC, FORM),
    route("sign-out/", LogoutView.as_view(), "sign-out", SIGNED_IN, ACTION),
    route("set-up/", views.set_up, "set-up", PUBLIC, FORM),
    route("password/", views.change_password, "password", SIGNED_IN, FORM),
]
