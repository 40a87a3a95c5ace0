package transport

import (
	"net/http"

	"github.com/skiff/skiff/internal/base/environ"
)

var NewClient = newClient

func PublicOnlyWith(dial DialFunc, lookup lookupFunc, named func(string) bool) DialFunc {
	return publicDialer{dial, lookup, named}.dialPublic
}

func PublicClientWith(env environ.Env, dial DialFunc, lookup lookupFunc, named func(string) bool) (*http.Client, error) {
	return publicDialer{dial, lookup, named}.client(env)
}
