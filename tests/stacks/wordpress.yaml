# WordPress as Debian ships it, with no invariant.
# expect: explore --strategy=same-comment -> violated
# expect: explore --strategy=same-name -> violated
# expect: explore --strategy=read -> ok
application:
  start: wordpress/serve
  ready: /?p=1  # the first visit writes options, so it comes before the data is copied
strategies:
  same-comment:
    - http: POST /wp-comments-post.php
      form: {comment_post_ID: 1, author: reader, email: reader@example.test, comment: hello}
  same-name:
    - http: POST /wp-login.php?action=register
      form: {user_login: member, user_email: "member:{user}@example.test"}
  read: [http: "GET /?p=1"]
