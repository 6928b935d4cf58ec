package access

import (
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/time/rate"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/sidecar/access/oauth"
)

// maxSubjectBytes is OpenID Connect's limit.
const maxSubjectBytes = 255

func isSubject(text string) bool {
	return text != "" && len(text) <= maxSubjectBytes && text == strings.TrimSpace(text) &&
		!strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) })
}

// CreateForSubject gives scopes to a provider's user. With no issuer, the first server to read the key binds it to
// its own.
func (f KeyFile) CreateForSubject(name, issuer, subject string, scopes []api.Scope) error {
	if !isSubject(subject) {
		return fmt.Errorf("--subject is the sub claim of the user's tokens: 1 to %d printable characters",
			maxSubjectBytes)
	}
	if _, err := oauth.ParseURL(issuer); err != nil && issuer != "" {
		return fmt.Errorf("--oauth-issuer %w", err)
	}
	if slices.Contains(scopes, api.Operator) {
		return errors.New("a subject cannot have the Operator scope, since an assistant holds its tokens; " +
			"give a person an ordinary key")
	}
	return f.add(Key{Name: name, Issuer: issuer, Subject: subject, Scopes: scopes})
}

// sharesSubject reports whether two keys are, or could become, the same user's.
func (k Key) sharesSubject(other Key) bool {
	return k.Subject != "" && k.Subject == other.Subject &&
		(k.Issuer == other.Issuer || k.Issuer == "" || other.Issuer == "")
}

func (k Key) isUnbound() bool { return k.Subject != "" && k.Issuer == "" }

// SubjectProblem says why a subject's key lets nobody in to a server with that issuer, or "" if it does.
func (k Key) SubjectProblem(issuer string) string {
	switch {
	case k.Subject == "":
		return ""
	case slices.Contains(k.Scopes, api.Operator):
		return fmt.Sprintf("the key %s has the Operator scope, which a subject cannot have; "+
			"revoke it and create it again", k.Name)
	case issuer != "" && k.Issuer != "" && k.Issuer != issuer:
		return fmt.Sprintf("the key %s is for a user of %s, not of %s; revoke it", k.Name, k.Issuer, issuer)
	}
	return ""
}

// bindSubjects records this server's issuer in the keys that have none, so that a later change of provider cannot
// hand them to a stranger with the same subject. A key that cannot be bound lets nobody in.
func (g *Gate) bindSubjects(stored []Key) []Key {
	if g.tokens == nil || !slices.ContainsFunc(stored, Key.isUnbound) {
		return stored
	}
	var bound []Key
	err := g.file.update(func(keys []Key) ([]Key, error) {
		for i := range keys {
			if keys[i].isUnbound() {
				keys[i].Issuer = g.tokens.Issuer()
			}
		}
		bound = keys
		return keys, nil
	})
	if err != nil {
		slog.Error("a subject cannot be bound to the issuer; revoke its key, and create it again with --oauth-issuer",
			"error", err.Error())
		return stored
	}
	return bound
}

// identifySubject admits the bearer of a valid token as the key that names its subject.
func (g *Gate) identifySubject(token string, keys []liveKey) (api.Caller, *rate.Limiter, error) {
	grant, err := g.tokens.Verify(token)
	if err != nil {
		// Hosted assistants do not show the reply, so the log is where the operator learns the reason.
		slog.Info("an access token was refused", "reason", err.Error())
		return api.Caller{}, nil, err
	}
	found := slices.IndexFunc(keys, func(key liveKey) bool {
		return key.Subject == grant.Subject && key.Issuer == g.tokens.Issuer()
	})
	if found < 0 {
		return api.Caller{}, nil, g.unknownSubject(grant.Subject)
	}
	key := keys[found]
	if problem := key.SubjectProblem(g.tokens.Issuer()); problem != "" {
		slog.Warn("an access token was refused", "reason", problem)
		return api.Caller{}, nil, api.Errorf(api.Forbidden, "%s", problem)
	}
	caller := api.Caller{Key: key.Name}
	for _, scope := range key.Scopes {
		if grant.Allows(scope) {
			caller.Scopes = append(caller.Scopes, scope)
		} else {
			caller.NotGranted = append(caller.NotGranted, scope)
		}
	}
	return caller, key.limiter, nil
}

func (g *Gate) unknownSubject(subject string) error {
	if !isSubject(subject) {
		return api.Errorf(api.Forbidden, "the token's subject is too long or not printable, so no key can name it")
	}
	command := "tickside keys create NAME " + shellFlag("--subject", subject) + " " +
		shellFlag("--oauth-issuer", g.tokens.Issuer())
	logged := command
	if g.file.Named { // the caller is a stranger, so only the log has the path
		logged += " " + shellFlag("--keys", g.file.Path)
		command += " --keys FILE"
	}
	slog.Warn("a user with no key signed in; if you know them, run the command", "command", logged)
	return api.Errorf(api.Forbidden, "you are signed in, but no key is assigned to you; the server's operator can "+
		"run: %s",
		command)
}

var plainWord = regexp.MustCompile(`^[\w/][\w@.:/-]*$`)

// shellFlag is safe to paste into a POSIX shell, whatever the value holds.
func shellFlag(name, value string) string {
	if plainWord.MatchString(value) {
		return name + " " + value
	}
	return name + "='" + strings.ReplaceAll(value, "'", `'\''`) + "'"
}
