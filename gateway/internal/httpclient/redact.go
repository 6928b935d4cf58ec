package httpclient

import (
	"net/url"
	"strings"
	"unicode"
)

const (
	reasonRunes = 300
	// shortestSecret keeps a word such as "v" in a URL from blanking out half a message.
	shortestSecret = 4
)

// Redact makes outside text fit for a message: one bounded line with no control
// characters, and none of the secrets. Use it for a reason that is not in an
// error of the Client, such as an order's.
func Redact(text string, secrets ...string) string {
	for _, secret := range secrets {
		if len(secret) >= shortestSecret {
			text = strings.NewReplacer(secret, "[hidden]", url.QueryEscape(secret), "[hidden]").Replace(text)
		}
	}
	text = strings.ToValidUTF8(text[:min(len(text), 16*reasonRunes)], "")
	words := strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsGraphic(r) })
	runes := []rune(strings.Join(words, " "))
	if len(runes) > reasonRunes {
		return string(runes[:reasonRunes]) + "…"
	}
	return string(runes)
}

func secretsOf(base *url.URL) []string {
	password, _ := base.User.Password()
	secrets := []string{password, base.User.Username()}
	for _, values := range base.Query() {
		secrets = append(secrets, values...)
	}
	return secrets
}

// secretsIn takes "token key:secret" apart, as a service may echo either half.
func secretsIn(credentials map[string]string) (secrets []string) {
	for _, value := range credentials {
		if _, afterScheme, ok := strings.Cut(value, " "); ok {
			value = afterScheme
		}
		secrets = append(secrets, strings.Split(strings.TrimSpace(value), ":")...)
	}
	return secrets
}
