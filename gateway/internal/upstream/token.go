package upstream

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"unicode"
)

// DailyToken is the settings of a credential that is replaced often. Embed it in a driver's Settings.
type DailyToken struct {
	Token     string `config:"token"`
	TokenFile string `config:"tokenFile"`
}

// Check is for start-up, when the file need not exist yet.
func (d DailyToken) Check() error {
	if (d.Token == "") == (d.TokenFile == "") {
		return errors.New("give either tokenFile or token")
	}
	return nil
}

// Current reads the file anew, so that the token can change without a restart.
func (d DailyToken) Current() (string, error) {
	if d.TokenFile == "" {
		return d.Token, nil
	}
	text, err := os.ReadFile(d.TokenFile)
	if cause, ok := errors.AsType[*os.PathError](err); ok { // without the path, which may be a token in the wrong key
		return "", fmt.Errorf("its tokenFile cannot be read (%w); write today's token to it", cause.Err)
	}
	token := strings.TrimSpace(strings.TrimPrefix(string(text), "\ufeff"))
	if token == "" || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r >= unicode.MaxASCII }) {
		return "", errors.New("its tokenFile must hold today's token and nothing else, as plain text")
	}
	return token, nil
}

// HowToReplace completes the advice "get a new token, and …".
func (d DailyToken) HowToReplace() string {
	if d.TokenFile == "" {
		return "put it in the config as token and restart; a tokenFile would need no restart"
	}
	return "write it to the tokenFile; no restart is needed"
}
