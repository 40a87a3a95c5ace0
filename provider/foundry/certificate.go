package foundry

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"time"

	"github.com/skiff/skiff/internal/base/jsonc"
)

const assertionLifetime = 10 * time.Minute

// signAssertion returns the JSON Web Token by which an application shows that it
// holds a certificate's key. The file has both, as PEM.
func signAssertion(file []byte, clientID, tokenURL string) (string, error) {
	pair, err := tls.X509KeyPair(file, file)
	key, isRSA := pair.PrivateKey.(*rsa.PrivateKey)
	if err != nil || !isRSA {
		return "", errors.New("it is not a PEM file with a certificate and its unencrypted RSA key")
	}
	encode := base64.RawURLEncoding.EncodeToString
	thumbprint := sha256.Sum256(pair.Certificate[0])
	header := `{"alg":"PS256","typ":"JWT","x5t#S256":"` + encode(thumbprint[:]) + `"}`
	now := time.Now()
	claims := jsonc.Encode(struct {
		Audience  string `json:"aud"`
		Issuer    string `json:"iss"`
		Subject   string `json:"sub"`
		ID        string `json:"jti"`
		NotBefore int64  `json:"nbf"`
		Expires   int64  `json:"exp"`
	}{tokenURL, clientID, clientID, rand.Text(), now.Unix(), now.Add(assertionLifetime).Unix()})
	signed := encode([]byte(header)) + "." + encode(claims)
	digest := sha256.Sum256([]byte(signed))
	signature, err := rsa.SignPSS(rand.Reader, key, crypto.SHA256, digest[:], &rsa.PSSOptions{SaltLength: rsa.PSSSaltLengthEqualsHash})
	return signed + "." + encode(signature), err
}
