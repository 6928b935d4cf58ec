package config

import (
	"crypto/sha256"
	"fmt"
	"slices"
)

// originKeys are the settings that say where a service is, or which account is used. Tokens are not
// among them, as some change every day.
var originKeys = []string{"url", "dataURL", "practice", "account", "keyID", "apiKey"}

// Origin tells apart the addresses and accounts of one kind of service. It is a hash, so it may be stored.
func (s *Service[Opened]) Origin() string {
	if s.Settings == nil {
		return ""
	}
	hash := sha256.New()
	for _, field := range fieldsOf(s.Settings) {
		if slices.Contains(originKeys, field.key) {
			fmt.Fprintf(hash, "%s=%#v\n", field.key, field.value.Interface())
		}
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:8])
}
