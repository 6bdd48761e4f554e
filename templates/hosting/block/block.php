<?php
(function () {
    $page = '{{ website }}' . explode('?', $_SERVER['REQUEST_URI'] ?? '/')[0];
    $limits = stream_context_create(['http' => ['timeout' => 1, 'max_redirects' => 1]]);
    echo @file_get_contents('{{ linkloom }}/api/v1/block?url=' . rawurlencode($page), false, $limits);
})();
?>
